// Runs one HIT, in the worker site's frame. It is inlined after marking.js.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  const data = (id) => JSON.parse(byId(id).textContent);
  const form = byId("task");
  const query = new URLSearchParams(location.search);
  const marking = createMarking(byId("sentence"), byId("markers"), { words: { ...byId("markers").dataset } });
  marking.show(data("text"));

  // The address says where to submit, and anybody can write an address.
  const site = data("worker-sites").find((origin) => [origin, `${origin}/`].includes(query.get("turkSubmitTo")));
  const assignment = query.get("assignmentId");
  const accepted = assignment && assignment !== "ASSIGNMENT_ID_NOT_AVAILABLE";
  byId("preview").hidden = accepted;
  byId("astray").hidden = !accepted || site;
  if (!accepted || !site) return;

  form.action = `${site}/mturk/externalSubmit`;
  form.elements.assignmentId.value = assignment;
  form.addEventListener("submit", () => (byId("spans").value = JSON.stringify(marking.markers())));
  for (const control of form.querySelectorAll("[disabled]")) control.disabled = false;
})();
