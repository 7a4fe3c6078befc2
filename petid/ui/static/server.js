// Talk to the server. Every address is relative to the page's <base>.

/** A request that came to nothing; the message says why, in the visitor's words. */
export class Failure extends Error {}

export async function request(address, options = {}) {
  const headers = { Accept: "application/json", ...options.headers };
  let response;
  try {
    response = await fetch(address, { ...options, headers });
    if (response.ok) return await response.json();
  } catch {
    // On a network, each start brings a new certificate, which only loading a page can accept.
    const more = location.protocol === "https:" ? " If it was restarted, reload the page first." : "";
    throw new Failure(`petid cannot be reached. Check the connection, then try again.${more}`);
  }
  if (response.status === 401) {
    throw new Failure("You are signed out. Reload the page to sign in, then try again.");
  }
  const plain = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Failure(plain ? await response.text() : `The server answered ${response.status}.`);
}

/** What outlives a page, in this browser tab alone. */
export const kept = {
  get: (key) => JSON.parse(sessionStorage.getItem(`petid:${key}`)),
  set: (key, value) => sessionStorage.setItem(`petid:${key}`, JSON.stringify(value)),
  drop: (key) => sessionStorage.removeItem(`petid:${key}`),
};

export function notice(tone, text) {
  const line = Object.assign(document.createElement("p"), { textContent: text });
  line.className = `banner ${tone}`;
  line.role = tone === "bad" ? "alert" : "status";
  return line;
}
