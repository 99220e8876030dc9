// What this browser remembers across a reload.

export function recall(name, otherwise) {
  return JSON.parse(localStorage.getItem(`edgeseg.${name}`)) ?? otherwise;
}

export function remember(name, value) {
  localStorage.setItem(`edgeseg.${name}`, JSON.stringify(value));
}
