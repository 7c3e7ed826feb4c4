// How many lines a row's text takes. Laying out every row of a long log would take minutes, so this adds up letters.

const MOST_LINES = 3;
const MARK = 56; // pixels, for "edited" or "cut"
const SPACE = 32;
const FIRST_WIDE = 0x2e80; // from here on, as in Chinese, a line may end after any letter

const widths = new Float32Array(0x10000);
const pen = document.createElement("canvas").getContext("2d");
const { fontSize, fontFamily } = getComputedStyle(document.body);
pen.font = `${fontSize} ${fontFamily}`;

const widthOf = (code) => (widths[code] ||= pen.measureText(String.fromCharCode(code)).width);

export function linesOf({ text, edited, cut }, width) {
  let [lines, line, word] = [1, MARK * (!!edited + !!cut), 0];
  for (let n = 0; n < text.length && lines < MOST_LINES; n++) {
    const code = Math.max(SPACE, text.charCodeAt(n));
    const letter = widthOf(code);
    line += letter;
    word += letter;
    if (code !== SPACE && line > width) {
      lines++;
      line = word = word < line ? word : letter;
    }
    if (code === SPACE || code >= FIRST_WIDE) word = 0;
  }
  return lines;
}
