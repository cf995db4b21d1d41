// Things that appear over the page.

import { dot, fill, iconButton, make, number } from "./dom.js";
import { NOTHING, on, project } from "./project.js";

const toastNode = document.getElementById("toast");
let [toastTimer, toastRevision] = [null, null];

// An `action` belongs to the review as it is now, so its toast goes with the next edit.
export function toast(text, { isError = false, action = null } = {}) {
  const run = () => {
    toastNode.hidePopover();
    action.run();
  };
  fill(toastNode, make("span", {}, text), action && make("button.plain", { onclick: run }, action.title));
  toastRevision = action && project.revision;
  toastNode.classList.toggle("error", isError);
  toastNode.hidePopover();
  toastNode.showPopover(); // above any dialog
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toastNode.hidePopover(), isError || action ? 8000 : 3500);
}

on("status", () => {
  if (toastRevision === null || (toastRevision === project.revision && !project.saving)) return;
  toastRevision = null;
  toastNode.hidePopover();
});

export function dialog(kind, title, ...content) {
  const node = make(`dialog.${kind}`, { "aria-label": title, onclose: () => node.remove() },
    make("div.heading", {}, make("h2", {}, title), iconButton("close", "Close", () => node.close())), content);
  node.onmousedown = ({ clientX: x, clientY: y, detail: clicks }) => {
    const { left, right, top, bottom } = node.getBoundingClientRect();
    if (clicks < 2 && (x < left || x > right || y < top || y > bottom)) node.close();
  };
  document.body.append(node);
  node.tabIndex = -1;
  node.showModal();
  (node.querySelector("[autofocus]") ?? node).focus();
  return node;
}

// Resolves to whether the person agreed.
export function agree(title, text, verb) {
  return new Promise((resolve) => {
    const node = dialog("small", title, make("p", {}, text), make("button.primary.agree", { onclick: () => node.close(verb) }, verb));
    node.addEventListener("close", () => resolve(node.returnValue === verb));
  });
}

// Resolves to the name of one of `groups`, a new name where those are allowed, or null.
// Labels that match what is typed come first, and a new one last.
export function chooseGroup(title, { groups = [...project.groups, NOTHING], allowsNew = true } = {}) {
  return new Promise((resolve) => {
    let [choices, place] = [[], 0];
    const list = make("div.choices");
    const input = make("input", {
      autofocus: true, maxlength: 200, spellcheck: "false", "aria-label": "Label",
      placeholder: allowsNew ? "Type a new or existing label" : "Type to filter",
    });
    const node = dialog("small", title, input, list);
    const choose = (choice) => {
      resolve(choice.name);
      node.close();
    };
    const show = () => {
      const [text, wanted] = [input.value.trim(), input.value.trim().toLowerCase()];
      const rank = ({ name }) => (name.toLowerCase() === wanted ? -1 : Math.sign(name.toLowerCase().indexOf(wanted)));
      choices = groups.filter(({ name }) => name.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
      if (allowsNew && text && !choices.some((group) => rank(group) < 0)) choices.push({ name: text, isNew: true });
      place = choices.length ? (place + choices.length) % choices.length : 0;
      fill(list, choices.map((choice, index) => make("button.row", { "aria-current": index === place, tabindex: -1, onclick: () => choose(choice) },
        dot(choice.colour ?? "var(--line)"), make("span.name", {}, choice.name),
        make("span.soft", {}, choice.isNew ? "new label" : choice.segments && number(choice.segments.length)))));
      list.children[place]?.scrollIntoView({ block: "nearest" });
    };
    input.oninput = () => show((place = 0));
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.isComposing || (!step && event.key !== "Enter")) return;
      event.preventDefault();
      event.stopPropagation();
      if (step) show((place += step));
      else if (choices[place]) choose(choices[place]);
    };
    node.addEventListener("close", () => resolve(null));
    show();
  });
}
