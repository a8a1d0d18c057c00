import { Parser } from "htmlparser2";
import { fromMarkdown, type Extracted } from "./markdown.ts";

const unseen = new Set("script style nav noscript template svg iframe object canvas select button".split(" "));
const blocks = new Set(
  "p div section article main aside header footer blockquote ul ol dl table pre figure form hr address details h1 h2 h3 h4 h5 h6".split(
    " ",
  ),
);
const lines = new Set("br li dt dd tr caption figcaption summary".split(" "));

function isHidden(name: string, attributes: Record<string, string>): boolean {
  if (unseen.has(name) || "hidden" in attributes || attributes["aria-hidden"] === "true") return true;
  return attributes.role === "navigation" || /display\s*:\s*none|visibility\s*:\s*hidden/i.test(attributes.style ?? "");
}

/** Writes what a reader of the page sees, with Markdown's headings, lists, tables and code blocks. */
class Page {
  title = "";
  readonly #parts: string[] = [];
  /** The line ends that come before the next text, and the mark that opens its line. */
  #breaks = 0;
  #mark = "";
  #spaced = true;
  #hiddenDepth = 0;
  #inTitle = false;
  #inPre = 0;
  /** Inside a cell or a heading, everything stays on one line. */
  #inLine = 0;
  #rows = 0;
  #cells = 0;

  get text(): string {
    return this.#parts.join("").trim();
  }

  #write(text: string): void {
    if (this.#breaks > 0) this.#parts.push(this.#parts.pop()?.trimEnd() ?? "", "\n".repeat(this.#breaks));
    this.#parts.push(this.#mark + text);
    [this.#breaks, this.#mark, this.#spaced] = [0, "", text.endsWith(" ")];
  }

  #gap(name: string): void {
    const breaks = blocks.has(name) ? 2 : Number(lines.has(name));
    if (breaks === 0) return;
    if (this.#inLine > 0) this.ontext(" ");
    else [this.#breaks, this.#spaced] = [Math.max(this.#breaks, breaks), true];
  }

  onopentag(name: string, attributes: Record<string, string>): void {
    if (this.#hiddenDepth > 0 || isHidden(name, attributes)) this.#hiddenDepth++;
    if (this.#hiddenDepth > 0) return;
    this.#gap(name);
    this.#inTitle = name === "title";
    if (name === "li" && this.#inLine === 0) this.#mark = "- ";
    else if (name === "table" && this.#inLine === 0) this.#rows = 0;
    else if (name === "pre" && this.#inLine === 0 && this.#inPre++ === 0) this.#write("```\n");
    else if (/^h[1-6]$/.test(name) && this.#inLine++ === 0) this.#mark = `${"#".repeat(Number(name[1]))} `;
    else if (/^t[dh]$/.test(name) && this.#inLine++ === 0) this.#write(this.#cells++ === 0 ? "| " : " ");
  }

  ontext(text: string): void {
    if (this.#hiddenDepth > 0) return;
    if (this.#inTitle) return void (this.title += text);
    const flowed = this.#inPre > 0 ? text : text.replace(/\s+/g, " ").replace(this.#spaced ? /^ / : /^$/, "");
    if (flowed) this.#write(flowed);
  }

  onclosetag(name: string): void {
    if (this.#hiddenDepth > 0) {
      this.#hiddenDepth--;
      return;
    }
    this.#inTitle = false;
    if (/^h[1-6]$/.test(name)) [this.#inLine, this.#mark] = [this.#inLine - 1, ""];
    else if (/^t[dh]$/.test(name) && --this.#inLine === 0) this.#write(this.#spaced ? "|" : " |");
    else if (name === "pre" && this.#inLine === 0 && --this.#inPre === 0) this.#write("\n```");
    else if (name === "tr" && this.#inLine === 0) {
      if (this.#cells > 0 && this.#rows++ === 0) this.#write(`\n|${" --- |".repeat(this.#cells)}`);
      this.#cells = 0;
    }
    this.#gap(name);
  }
}

export function fromHtml(html: string): Extracted {
  const page = new Page();
  new Parser(page).end(html);
  return fromMarkdown(page.text, page.title.replace(/\s+/g, " ").trim());
}
