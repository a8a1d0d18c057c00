import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import axe from "axe-core";
import { chromium, type Page } from "playwright-core";

const quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** The Chromium on PATH. `scripts/tools.sh chromium` installs one. */
export async function openBrowser(args: string[] = []) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: [...quiet, ...args] });
  return {
    /** A visitor with no cookies. `faults` gathers uncaught errors, and whatever the page's policy had to block. */
    async visitor() {
      const context = await browser.newContext({ viewport: { width: 1200, height: 800 }, reducedMotion: "reduce" });
      context.setDefaultTimeout(60_000);
      const page = await context.newPage();
      const faults: string[] = [];
      page.on("pageerror", (error) => faults.push(String(error)));
      await page.exposeFunction("reportFault", (fault: string) => faults.push(fault));
      await page.addInitScript(
        'addEventListener("securitypolicyviolation", (event) => reportFault(`${event.violatedDirective} ${event.blockedURI}`))',
      );
      page.on("dialog", (dialog) => void (dialog.type() === "confirm" ? dialog.accept() : dialog.dismiss()));
      return { page, faults };
    },
    [Symbol.asyncDispose]: () => browser.close(),
  };
}

export const heading = (page: Page, name: string) => page.getByRole("heading", { name, exact: true });
export const section = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
export const follow = (page: Page, name: string) => page.getByRole("link", { name, exact: true }).click();

const looks = [
  { colorScheme: "dark", width: 360 },
  { colorScheme: "light", width: 1200 },
] as const;

/** What axe finds, and whether the page is wider than its window: dark on a phone, then light on a desktop. */
export async function accessFaults(page: Page) {
  await page.locator(".waiting").first().waitFor({ state: "detached" });
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const faults: string[] = [];
  for (const { colorScheme, width } of looks) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate<axe.AxeResults>(
      "axe.run({ resultTypes: ['violations'], preload: false })",
    );
    faults.push(...violations.map(({ id, impact, nodes }) => `${colorScheme}: ${id} (${impact}) at ${nodes[0]?.html}`));
    if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) faults.push(`wider than ${width}`);
  }
  return faults;
}

export async function signUp(page: Page, email: string, password = "a long password") {
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
  await page.getByText("No runs yet").waitFor();
}

/** Makes a key on its page, and gives it. */
export async function makeKey(page: Page, name: string) {
  await follow(page, "Keys");
  await page.getByLabel("Name").fill(name);
  await press(page, "Create a key");
  return page.getByRole("group", { name: "New key" }).locator("code").innerText();
}

/** The receipt of the run whose page is open, as its button saves it. */
export async function downloadReceipt(page: Page) {
  const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "Download the receipt")]);
  return readFileSync(await download.path(), "utf8");
}

/** Drops a file on the page's drop zone, as a drag from a folder does. */
export async function dropFile(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(
    `{ const data = new DataTransfer(); data.items.add(new File(${JSON.stringify([text])}, ${JSON.stringify(name)})); data }`,
  );
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
}

/** The same receipt, with other words under its signature. */
export function forged(receipt: string, from: string, to: string) {
  const envelope = JSON.parse(receipt);
  const payload = Buffer.from(envelope.payload, "base64").toString().replace(from, to);
  return JSON.stringify({ ...envelope, payload: Buffer.from(payload).toString("base64") });
}
