/* Calls to the annotator's API that outlast a dropped connection, and answers that outlast a reload.
 * Sending again is safe, since the server stores one answer for each lease. */

const PATIENCE_MS = 30_000;
const LONGEST_PAUSE_MS = 8_000;

export class SignedOut extends Error {}
export class Refused extends Error {}

/* A value kept on this device. Where the browser allows no storage, it is never there. */
export function kept(key) {
  return {
    get() {
      try {
        return JSON.parse(localStorage.getItem(key));
      } catch {
        return null;
      }
    },
    set(value) {
      try {
        localStorage.setItem(key, JSON.stringify(value));
      } catch {
        // The page works on, from memory.
      }
    },
  };
}

function pause(ms) {
  return new Promise((wake) => {
    setTimeout(wake, ms);
    addEventListener("online", wake, { once: true });
  });
}

export function connect({ csrf, outbox, onTrouble }) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrf };

  /* Null stands for trouble that may pass, such as a Wi-Fi portal's page in place of the API's answer. */
  async function attempt(url, method, body) {
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal, cache: "no-store" });
      const { status } = response;
      if (status >= 500 || status === 408 || status === 429) return null;
      return { status, data: status === 204 ? null : await response.json() };
    } catch {
      return null;
    }
  }

  async function call(url, method = "POST", body = undefined) {
    for (let wait = 500; ; wait = Math.min(2 * wait, LONGEST_PAUSE_MS)) {
      const reply = await attempt(url, method, body);
      if (reply?.status === 401 || reply?.status === 403) throw new SignedOut();
      if (reply?.status >= 400) throw new Refused(reply.data?.detail ?? "");
      if (reply) return reply;
      onTrouble(Boolean(body));
      await pause(wait);
    }
  }

  /* The answer stays in the outbox until the server has taken or refused it. */
  async function deliver(url, body) {
    const forget = () => outbox.set({ ...outbox.get(), [url]: undefined });
    outbox.set({ ...outbox.get(), [url]: body });
    try {
      const reply = await call(url, "POST", body);
      forget();
      return reply;
    } catch (error) {
      if (error instanceof Refused) forget();
      throw error;
    }
  }

  async function deliverWaiting() {
    for (const [url, body] of Object.entries(outbox.get() ?? {})) {
      await deliver(url, body).catch((error) => {
        if (!(error instanceof Refused)) throw error;
      });
    }
  }

  return { call, deliver, deliverWaiting };
}
