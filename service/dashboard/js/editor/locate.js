// Finding places in JSON text, which `JSON.parse` cannot do.

const SPACE = /[ \t\r\n]*/y;
const STRING = /"[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})[^"\\\0-\x1f]*)*"/y;
// NaN and Infinity pass, as in the service, which refuses them at their field.
const ATOM = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity/y;
const DEEPEST = 200;

class Malformed extends Error {
  constructor(offset, detail) {
    super(detail);
    this.offset = offset;
  }
}

/** The first place where `text` is not JSON, as `{ offset, detail }`, or null. */
export function syntaxFault(text) {
  try {
    walk(text, () => {});
    return null;
  } catch (error) {
    if (error instanceof Malformed) return { offset: error.offset, detail: error.message };
    throw error;
  }
}

/** The offset of each JSON pointer's field. For a missing field, that of its nearest ancestor. */
export function locate(text, pointers) {
  const offsets = pointers.map(() => 0);
  // Ancestors are visited first, so the deepest match is the one that stays.
  walk(text, (visited, offset) => {
    pointers.forEach((pointer, at) => {
      if (pointer === visited || pointer.startsWith(`${visited}/`)) offsets[at] = offset;
    });
  });
  return offsets;
}

/** Call `visit(pointer, offset)` for each value. A field's offset is that of its key. */
function walk(text, visit) {
  let at = 0;

  function take(pattern) {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0];
    at += found?.length ?? 0;
    return found;
  }

  function skip(symbol) {
    take(SPACE);
    if (text[at] !== symbol) return false;
    at += 1;
    return true;
  }

  function string() {
    const found = take(STRING);
    if (!found && text[at] === '"') {
      throw new Malformed(at, "close this text on its line, and write a backslash as \\\\");
    }
    return found;
  }

  function value(pointer, depth, keyOffset) {
    take(SPACE);
    if (depth > DEEPEST) throw new Malformed(at, "this is nested too deeply");
    visit(pointer, keyOffset ?? at);
    if (skip("{")) {
      const keys = new Set();
      items("}", () => member(pointer, depth, keys));
    } else if (skip("[")) {
      items("]", (index) => value(`${pointer}/${index}`, depth + 1));
    } else if (!string() && !take(ATOM)) {
      throw new Malformed(at, "expected a value; text goes in double quotes");
    }
  }

  function member(pointer, depth, keys) {
    take(SPACE);
    const start = at;
    const quoted = string();
    if (!quoted) throw new Malformed(start, "expected a field's name in double quotes");
    const key = JSON.parse(quoted);
    if (keys.has(key)) throw new Malformed(start, `${quoted} appears twice; keep one`);
    keys.add(key);
    if (!skip(":")) throw new Malformed(start, "expected a colon after this name");
    value(`${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`, depth + 1, start);
  }

  function items(close, item) {
    if (skip(close)) return;
    for (let index = 0; ; index += 1) {
      item(index);
      const end = at;
      if (skip(close)) return;
      if (!skip(",")) throw new Malformed(end, `expected a comma or ${close}`);
      const comma = at - 1;
      if (skip(close)) throw new Malformed(comma, "remove the comma after the last item");
    }
  }

  value("", 0);
  take(SPACE);
  if (at < text.length) throw new Malformed(at, "remove what follows the end of the spec");
}
