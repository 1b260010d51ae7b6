// Making and updating elements. Strings only ever become text nodes, never markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

const isPresent = (value) => value !== null && value !== undefined && value !== false;

/** An HTML element. An attribute like `onclick` is a listener; null and false are left out. */
export function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  for (const node of toNodes(children)) element.append(node);
  return element;
}

function toNodes(children) {
  return children
    .flat(Infinity)
    .filter(isPresent)
    .map((child) => (child instanceof Node ? child : new Text(child)));
}

/**
 * Give `parent` these children, changing only what differs, so that focus and selection
 * survive a refresh. Children are matched by `data-key`, or else by position. A matched
 * element keeps its old listeners, so these must depend on nothing but the key.
 */
export function patch(parent, ...children) {
  const wanted = toNodes(children);
  const unmatched = new Map([...parent.childNodes].map((node, at) => [identity(node, at), node]));
  const nodes = wanted.map((node, at) => {
    const key = identity(node, at);
    const existing = unmatched.get(key);
    unmatched.delete(key);
    return existing ? update(existing, node) : node;
  });
  for (const node of unmatched.values()) node.remove();

  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function identity(node, position) {
  return `${node.nodeName} ${node.dataset?.key ?? `#${position}`}`;
}

function update(node, model) {
  if (node.isEqualNode(model)) return node;
  if (node instanceof Text) {
    node.data = model.data;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) node.setAttribute(name, value);
  patch(node, [...model.childNodes]);
  return node;
}
