// Everything reaches the page through these, as text and never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Leaves unchanged text alone, so that a selection lasts and a screen reader says it once. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setPressed(button, pressed) {
  button.setAttribute("aria-pressed", pressed);
}

/** Exactly `count` children, keeping those that are there. */
export function children(parent, count, make) {
  while (parent.children.length > count) parent.lastChild.remove();
  while (parent.children.length < count) parent.append(make());
  return parent.children;
}

/** Make `nodes` the children of `parent`, moving only those that are out of place. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let expected = parent.firstElementChild;
  for (const node of nodes) {
    if (node === expected) expected = expected.nextElementSibling;
    else parent.insertBefore(node, expected);
  }
}
