const task = document.getElementById("task");
const sentence = document.getElementById("sentence");
const notice = document.getElementById("notice");
let item, markers;

async function post(url, body) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": task.csrfmiddlewaretoken.value };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(response.statusText);
  return response.status === 204 ? null : response.json();
}

function draw() {
  sentence.replaceChildren(
    ...[...item.text].map((letter, at) => {
      if (!markers.some(({ start, end }) => start <= at && at < end)) return letter;
      return Object.assign(document.createElement("mark"), { textContent: letter });
    }),
  );
}

function show(next) {
  [item, markers, task.hidden] = [next, [], !next];
  notice.textContent = next ? "" : "Nothing is left for you. Thank you.";
  if (next) draw();
}

// The server counts code points; the browser counts UTF-16 units.
function offset(node, units) {
  const before = new Range();
  before.setStart(sentence, 0);
  before.setEnd(node, units);
  return [...before.toString()].length;
}

sentence.addEventListener("mouseup", () => {
  const range = getSelection().getRangeAt(0);
  if (range.collapsed || !sentence.contains(range.commonAncestorContainer)) return;
  markers.push({ start: offset(range.startContainer, range.startOffset), end: offset(range.endContainer, range.endOffset) });
  draw();
});

task.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    show((await post(`/api/v1/leases/${item.lease}/vote/`, { label: event.submitter.value, markers })).next);
  } catch {
    notice.textContent = "That answer was not saved. Try again.";
  }
});

post(task.dataset.next).then(show);
