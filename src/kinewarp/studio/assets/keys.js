// The keyboard, and showing what it does.

import { keyName } from "./commands.js";
import { dialog } from "./dialogs.js";
import { key, make } from "./dom.js";

function pressed(event) {
  const isLetter = /^[a-z]$/i.test(event.key);
  const name = event.key === " " ? "Space" : isLetter ? event.key.toUpperCase() : event.key;
  const shift = event.shiftKey && (isLetter || name.length > 1);
  return `${event.ctrlKey || event.metaKey ? "Mod+" : ""}${shift ? "Shift+" : ""}${name}`;
}

// A key runs the first of its commands that applies now.
export function listenToKeys(commandsNow) {
  addEventListener("keydown", (event) => {
    const name = pressed(event);
    if (event.defaultPrevented || event.altKey || event.target.closest("input, select") || document.querySelector("dialog[open]")) return;
    if (["Enter", "Space"].includes(name) && event.target.matches("button")) return;
    const commands = commandsNow().filter(({ keys }) => keys.includes(name));
    if (commands.length) event.preventDefault();
    const command = commands.find(({ when }) => when?.() !== false);
    if (command && (command.repeats || !event.repeat)) command.run(name);
  });
  addEventListener("click", (event) => {
    const button = event.detail && event.target.closest("button");
    if (!button) return;
    button.blur(); // or Space and Enter would press it again
    // A double click presses once, even if another button has moved under the pointer.
    if (event.detail > 1 && !button.matches(".repeats")) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);
}

export const hint = ({ title, keys, shown }) =>
  make("span.hint", {}, key(shown ?? keyName(keys[0])), make("span", {}, title.replace("…", "")));

export function showKeys(sections) {
  dialog("keys", "Keys", make("div.columns", {}, Object.entries(sections).map(([title, commands]) =>
    make("section", {}, make("h3", {}, title), commands.map(hint)))));
}
