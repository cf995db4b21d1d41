// Making an edit, and telling the person what became of it.

import { toast } from "./dialogs.js";
import { edit, emit, project } from "./project.js";

// Edits that remove something or change much get a toast, in these words.
const DONE = { Delete: "Deleted", Discard: "Discarded", Merge: "Merged", Clear: "Cleared", Accept: "Accepted", Label: "Labelled", Mark: "Marked" };
const pending = new Set();

// Resolves to the news, or to null if the edit was refused.
export const perform = (action, ...values) => once(action, values, () => values);

// An edit to a group, under the name that it has when the edits before this one are made.
export const performOn = (id, action, valuesOf = (name) => [name]) =>
  once(action, valuesOf(id), () => {
    if (!project.groupsById.has(id)) throw new Error("That group has just been merged or discarded, so nothing more was done.");
    return valuesOf(project.groupsById.get(id).name);
  });

// An edit is not sent again while it is under way, however often its button is pressed.
async function once(action, subject, values) {
  const [name, isStep] = [JSON.stringify([action, subject]), action === "undo" || action === "redo"];
  if (pending.has(name) && !isStep) return null;
  pending.add(name);
  try {
    const news = await edit(action, values);
    if (isStep) tellOfStep(action, news);
    else if (news.what) tellOfEdit(news.what);
    return news;
  } catch (error) {
    toast(error.isLost ? "That edit may not have been saved: the studio did not answer." : error.message, { isError: true });
    return null;
  } finally {
    pending.delete(name);
  }
}

function tellOfStep(action, { what, touched }) {
  const stretch = touched && { recording: touched[0], start: touched[1], stop: touched[2] };
  toast(`${action === "undo" ? "Undone" : "Redone"}: ${what}${stretch ? `, in ${project.recordings[stretch.recording].name}` : ""}`);
  emit("stepped", stretch);
}

function tellOfEdit(what) {
  const [verb] = what.split(" ");
  const isSmall = what.startsWith("Label 1 segment") || (verb === "Mark" && !/, over \d+ reviewed/.test(what));
  if (DONE[verb] && !isSmall) toast(what.replace(verb, DONE[verb]), { action: { title: "Undo", run: () => perform("undo") } });
}
