// Two texts, each with the words that the other lacks marked.

import { h } from "./dom.js";

// Past this many pairs of words, all between the common beginning and the common end counts as different.
const MOST_PAIRS = 1_000_000;
// Of a long run of words that the two share, this many characters are shown at each end.
const AROUND = 300;

const tokens = (text) => text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}\p{M}]+|\s+|./gsu) ?? [];

/** For each token of each list, whether it is in their longest common subsequence. */
function shared(one, other) {
  const [inOne, inOther] = [one, other].map((list) => list.map(() => true));
  let [start, end, otherEnd] = [0, one.length, other.length];
  while (start < Math.min(end, otherEnd) && one[start] === other[start]) start++;
  for (; start < Math.min(end, otherEnd) && one[end - 1] === other[otherEnd - 1]; end--) otherEnd--;
  inOne.fill(false, start, end);
  inOther.fill(false, start, otherEnd);
  const [a, b] = [one.slice(start, end), other.slice(start, otherEnd)];
  if (a.length * b.length > MOST_PAIRS) return [inOne, inOther];
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  // Spaces are everywhere, so matching them would pull unrelated words into line.
  const same = (i, j) => a[i] === b[j] && a[i].trim();
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] = same(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    if (same(i, j)) inOne[start + i++] = inOther[start + j++] = true;
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return [inOne, inOther];
}

function marked(list, isShared, tag) {
  const runs = [];
  list.forEach((token, at) => {
    const differs = token.trim() ? !isShared[at] : isShared[at - 1] === false && isShared[at + 1] === false;
    if (runs.at(-1)?.differs === differs) runs.at(-1).text += token;
    else runs.push({ differs, text: token });
  });
  const shortened = (text) => (text.length > 3 * AROUND ? `${text.slice(0, AROUND)} … ${text.slice(-AROUND)}` : text);
  const pieces = runs.map(({ differs, text }) => (differs ? h(tag, null, text) : shortened(text)));
  return h("p", { class: "said", dir: "auto" }, pieces);
}

export function sideBySide(earlier, later) {
  const [one, other] = [tokens(earlier), tokens(later)];
  const [inOne, inOther] = shared(one, other);
  return [marked(one, inOne, "del"), marked(other, inOther, "ins")];
}
