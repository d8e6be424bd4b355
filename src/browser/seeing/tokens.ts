const PIECES = /[A-Z]?[a-z]+|[A-Z]+|\d{1,3}|\n *|[^ ]/gu;

/** Somewhat more than the tokens that a model counts in `text`, without the weight of a tokeniser. */
export function estimateTokens(text: string): number {
  let tokens = 0;
  for (const [piece] of text.matchAll(PIECES)) {
    const code = piece.codePointAt(0) ?? 0;
    if (code > 0x7f) tokens += code > 0xffff ? 3 : code > 0x7ff ? 2 : 1;
    else if (/\d/.test(piece)) tokens += 1.5;
    else if (!/^[a-z]/i.test(piece)) tokens += 1;
    else tokens += Math.ceil(piece.length / (looksLikeAWord(piece) ? 4 : 1.7));
  }
  return tokens;
}

function looksLikeAWord(piece: string): boolean {
  return piece.length < 14 && /[aeiouy]/.test(piece) && !/[^aeiouy]{4}/i.test(piece);
}
