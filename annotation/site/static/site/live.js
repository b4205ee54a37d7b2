// Keeps parts of a page fresh. An element with an id and data-live="SECONDS" is replaced by its twin
// from a new copy of the page, until that twin comes without data-live.

async function refresh() {
  const parts = [...document.querySelectorAll("[data-live]")];
  if (!parts.length) return;
  await new Promise((resolve) => setTimeout(resolve, 1000 * Math.min(...parts.map((part) => part.dataset.live))));
  try {
    if (document.hidden) return;
    const response = await fetch(location.href);
    if (response.redirected) return location.assign(response.url);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of parts) {
      const twin = fresh.getElementById(part.id);
      const inUse = part.contains(document.activeElement) || part.querySelector("details[open]");
      if (twin && !inUse && !twin.isEqualNode(part)) part.replaceWith(twin);
    }
  } catch {
    // The server is away. The next round tries again.
  } finally {
    refresh();
  }
}

refresh();
