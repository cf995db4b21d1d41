// Requests to the studio's server.

const TOKEN = new URLSearchParams(location.search).get("token");
const MOST_AT_ONCE = 3; // a browser has six connections, and an edit must always find one
export const RETRY_MILLISECONDS = 500; // after a request that got no answer
const waiting = [];
let running = 0;

export async function request(name, ...values) {
  const lost = (message) => Object.assign(new Error(message), { isLost: true });
  const response = await fetch(`/api/${name}?token=${TOKEN}`, { method: "POST", body: values[0] instanceof Blob ? values[0] : JSON.stringify(values) }).catch(() => {
    throw lost("The studio has stopped. Every edit shown as saved is on disk. Start it again to go on.");
  });
  if (response.status === 403) throw lost("The studio was started again. Open the new address that it printed.");
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? "The studio failed. Its terminal says why.");
  return response;
}

// A request that is still sent if the page is closing.
export const sendOnLeaving = (name, ...values) => navigator.sendBeacon(`/api/${name}?token=${TOKEN}`, JSON.stringify(values));

export const call = async (name, ...values) => (await request(name, ...values)).json();

// Runs a download when there is room for it: urgent ones first.
export async function inTurn(work, isUrgent = false) {
  if (running >= MOST_AT_ONCE) await new Promise((go) => (isUrgent ? waiting.unshift(go) : waiting.push(go)));
  else running++;
  try {
    return await work();
  } finally {
    if (waiting.length) waiting.shift()();
    else running--;
  }
}

export async function download(name) {
  const response = await request("export", name);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
