// The field in which a group is renamed. Leaving it, or the page, saves what was typed.

import { make } from "./dom.js";
import { perform, performOn } from "./edits.js";
import { emit, project } from "./project.js";
import { sendOnLeaving } from "./server.js";

let typing = null; // the field whose text is not sent yet, and its group's id

addEventListener("pagehide", () => {
  const group = project.groupsById.get(typing?.id);
  if (group) sendOnLeaving("edit", "rename", [group.name, typing.field.value], project.revision, project.version);
});

function setTyping(now) {
  typing = now;
  project.isTyping = Boolean(now);
  emit("status");
}

export function nameField(id, onEnter) {
  const field = make("input.title", { "aria-label": "Group name", maxlength: 200, spellcheck: "false", title: "Rename this group", onfocus: () => field.select() });
  let isSaving = false;
  field.update = () => {
    const name = project.groupsById.get(id)?.name;
    if (name && typing?.field !== field && !isSaving && field.value !== name) field.value = name;
  };
  const revert = () => {
    setTyping(null);
    field.update();
  };
  field.oninput = () => setTyping({ id, field });
  field.onblur = async () => {
    if (typing?.field !== field) return;
    const name = field.value.trim();
    isSaving = true;
    const saved = name && performOn(id, "rename", (old) => [old, name]);
    setTyping(null);
    await saved;
    isSaving = false;
    field.update();
  };
  // The browser's own undo would reach back into fields whose names are already saved.
  field.onbeforeinput = (event) => !event.inputType.startsWith("history");
  field.onkeydown = (event) => {
    if (event.isComposing) return;
    const letter = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (letter === "z" || letter === "y") {
      event.preventDefault();
      if (typing) revert();
      else perform(letter === "y" || event.shiftKey ? "redo" : "undo");
    } else if (event.key === "Enter" || event.key === "Escape") {
      event.preventDefault();
      if (event.key === "Escape") revert();
      field.blur();
      if (event.key === "Enter") onEnter();
    }
  };
  return field;
}
