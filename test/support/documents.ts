import { crc32, deflateRawSync } from "node:zlib";

/** A PDF with a line of text on each page. An empty string gives a page with only an image. */
export function pdfOf(pages: string[], title = "") {
  const image = "q 100 0 0 100 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q";
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${5 + 2 * at} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    `<< /Title <FEFF${Buffer.from(title, "utf16le").swap16().toString("hex")}> >>`,
    ...pages.flatMap((text, at) => {
      const content = text ? `BT /F1 10 Tf 20 700 Td (${text}) Tj ET` : image;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> /Contents ${6 + 2 * at} 0 R >>`,
        `<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  let body = "%PDF-1.4\n";
  const entries = objects.map((object, at) => {
    const entry = `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${at + 1} 0 obj\n${object}\nendobj\n`;
    return entry;
  });
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n${body.length}\n%%EOF`;
  return Buffer.from(`${body}xref\n0 ${objects.length + 1}\n0000000000 65535 f \n${entries.join("")}${trailer}`);
}

const u32 = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
const u16 = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);

/** A DOCX of paragraphs, each its text or a style and its text. */
export function docxOf(paragraphs: (string | [style: string, text: string])[]) {
  const xml = paragraphs.map((paragraph) => {
    const [style, text] = typeof paragraph === "string" ? ["", paragraph] : paragraph;
    return `<w:p>${style && `<w:pPr><w:pStyle w:val="${style}"/></w:pPr>`}<w:r><w:t>${text}</w:t></w:r></w:p>`;
  });
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  const data = Buffer.from(`<w:document xmlns:w="${namespace}"><w:body>${xml.join("")}</w:body></w:document>`);
  const [name, packed] = [Buffer.from("word/document.xml"), deflateRawSync(data, { level: 1 })];
  const common = Buffer.concat([
    u16(20, 0, 8, 0, 33),
    u32(crc32(data), packed.length, data.length),
    u16(name.length, 0),
  ]);
  const entry = Buffer.concat([u32(0x04_03_4b_50), common, name, packed]);
  const directory = Buffer.concat([u32(0x02_01_4b_50), u16(20), common, u16(0, 0, 0), u32(0, 0), name]);
  return Buffer.concat([
    entry,
    directory,
    u32(0x06_05_4b_50),
    u16(0, 0, 1, 1),
    u32(directory.length, entry.length),
    u16(0),
  ]);
}
