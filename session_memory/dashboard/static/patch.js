// Bringing a part of the page up to date in place. A node that is kept keeps its focus, selection and scroll position.

/** Make `node` equal to `fresh`, with as few changes as it takes. */
export function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  patchAttributes(node, fresh);
  patchChildren(node, fresh);
}

/** Tell whether the rows of `fresh` are anything but those of `part` and more after them. */
export function movesRows(part, fresh) {
  const keys = (parent) => [...parent.querySelectorAll("[data-row]")].map((row) => row.dataset.key);
  const freshKeys = keys(fresh);
  return keys(part).some((key, place) => key !== freshKeys[place]);
}

function patchAttributes(node, fresh) {
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue; // what is open is the reader's choice
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}

function patchChildren(node, fresh) {
  let waiting = [...node.childNodes];
  for (const child of fresh.childNodes) {
    // Text is only white space more often than not, so a later piece of it is no match.
    const candidates = child.nodeType === Node.ELEMENT_NODE ? waiting : waiting.slice(0, 1);
    const place = candidates.findIndex((each) => identity(each) === identity(child));
    if (place < 0) {
      node.insertBefore(child.cloneNode(true), waiting[0] ?? null);
      continue;
    }
    waiting.slice(0, place).forEach((each) => each.remove());
    patch(waiting[place], child);
    waiting = waiting.slice(place + 1);
  }
  waiting.forEach((each) => each.remove());
}

function identity(node) {
  return `${node.nodeName} ${node.id || node.dataset?.key || node.classList?.[0] || ""}`;
}
