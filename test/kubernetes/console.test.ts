import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:tls";
import { expect, it } from "vitest";
import {
  accessFaults,
  downloadReceipt,
  dropFile,
  follow,
  forged,
  makeKey,
  openBrowser,
  section,
  signUp,
} from "../support/chromium.ts";
import { sharedRelease, slowVerify, uniqueName } from "../support/cluster.ts";
import { connectMcp, httpTransport } from "../support/mcp.ts";

/** Chromium has its own store of authorities, so it is told to trust the one key that Node has verified. */
async function trusting(url: string) {
  const { hostname, port } = new URL(url);
  await using socket = connect({ host: hostname, servername: hostname, port: Number(port || 443) });
  await once(socket, "secureConnect");
  const key = socket.getPeerX509Certificate()!.publicKey.export({ type: "spki", format: "der" });
  return `--ignore-certificate-errors-spki-list=${createHash("sha256").update(key).digest("base64")}`;
}

it("takes a new user from sign-up to a checked receipt, over HTTPS", { timeout: 300_000 }, async () => {
  const { url, prefix, kubectl } = await sharedRelease();
  expect(url).toMatch(/^https:/);
  const tenant = uniqueName("console");
  const invite = ["runassay", "users", "invite", "--role", "admin", "--tenant", tenant, "--json"];
  const invitation = JSON.parse(await kubectl(["exec", `deploy/${prefix}-edge`, "--", ...invite]));

  await using browser = await openBrowser([await trusting(url)]);
  const { page, faults } = await browser.visitor();
  await page.goto(invitation.url);
  await signUp(page, `${tenant}@example.com`);
  await using mcp = await connectMcp(httpTransport(`${url}/mcp`, await makeKey(page, "An agent")));

  await follow(page, "Runs");
  await page.getByText("No runs yet").waitFor();
  await page.evaluate("window.notReloaded = true");
  const [{ id }] = await Promise.all([
    mcp.call("verify_patch", slowVerify(2).verify),
    page.getByRole("link", { name: /^(Queued|Running)/ }).waitFor(),
  ]);
  await page.getByRole("link", { name: new RegExp(`^Passed .*${id}`) }).click({ timeout: 200_000 });
  await section(page, "Receipt").getByText("The signature is good.").waitFor();
  expect(await section(page, "Tests").innerText()).toMatch(/failed\s+passed\s+Fixed/);
  expect(await page.locator(".line-added").innerText()).toContain("Math.round");
  expect(await accessFaults(page)).toEqual([]);

  const receipt = await downloadReceipt(page);
  await follow(page, "Receipts");
  await dropFile(page, "receipt.json", receipt);
  await page.getByText("The signature is good.").waitFor();
  await dropFile(page, "forged.json", forged(receipt, "1 fixed", "2 fixed"));
  await page.getByText("Not valid.").waitFor();
  expect(await page.evaluate("window.notReloaded")).toBe(true);
  expect(faults).toEqual([]);
});
