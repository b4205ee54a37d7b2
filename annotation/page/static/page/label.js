/* The labelling page: shows a leased item, sends its answer, and shows the next one from the reply. */
import { Refused, SignedOut, connect, kept } from "./connection.js";

const EXIT_SECONDS = 10;

const byId = (id) => document.getElementById(id);
const [work, task, sentence, end] = ["work", "task", "sentence", "end"].map(byId);
const [undoButton, guide, reporting, exit] = ["undo", "guide", "reporting", "exit"].map(byId);
const choices = [...byId("choices").children];
const urls = work.dataset;
const leaseUrl = (pattern, lease) => pattern.replace("/0/", `/${lease}/`);
const fill = (words, values) => words.replace(/{(\w+)}/g, (_, name) => values[name]);

const draft = kept(`truelabel.${urls.annotator}.draft`);
const guideOpen = kept("truelabel.guide");
const marking = createMarking(sentence, byId("markers"), { words: byId("markers").dataset, onChange: keepDraft });
const server = connect({
  csrf: urls.csrf,
  outbox: kept(`truelabel.${urls.annotator}.outbox`),
  onTrouble: (answerWaits) => notify(answerWaits ? "unsent" : "offline"),
});

let item = null;
let progress = null;
let busy = false;
let leaving = null;

// Time on the item, which stands still while the tab is hidden.

const clock = { seconds: 0, since: null };
const secondsSpent = () => clock.seconds + (clock.since === null ? 0 : (performance.now() - clock.since) / 1000);
const setClock = (seconds) => Object.assign(clock, { seconds, since: document.hidden ? null : performance.now() });

function keepDraft() {
  if (item) draft.set({ lease: item.lease, markers: marking.markers(), seconds: secondsSpent() });
}

document.addEventListener("visibilitychange", () => {
  setClock(secondsSpent());
  keepDraft();
});

// Drawing

function notify(name, detail = "") {
  for (const notice of byId("notices").children) notice.hidden = notice.dataset.notice !== name;
  byId("notices").querySelector("span").textContent = detail;
}

function drawProgress() {
  const { answered, quota, last_label: label } = progress;
  const { oneOf, open } = byId("count").dataset;
  byId("count").textContent = fill(quota ? oneOf : open, { count: answered, quota });
  Object.assign(byId("bar"), { hidden: !quota, max: quota || 1, value: answered });
  const choice = choices.find((button) => button.value === label);
  undoButton.hidden = !choice;
  if (choice) {
    const tag = { className: `tag ${choice.className}`, textContent: choice.querySelector("bdi").textContent };
    Object.assign(undoButton.querySelector("bdi"), tag);
  }
}

function showItem(next, markers = []) {
  const begun = draft.get()?.lease === next.lease ? draft.get() : { markers, seconds: 0 };
  [item, task.hidden, end.hidden] = [next, false, true];
  marking.show(next.text, begun.markers);
  setClock(begun.seconds);
  drawProgress();
  scrollTo(0, 0);
  sentence.blur(); // So that a screen reader reads the new text.
  sentence.focus({ preventScroll: true });
}

function showEnd() {
  if (progress.standing === "at-gate") return location.reload();
  [item, task.hidden, end.hidden] = [null, true, false];
  for (const line of end.querySelectorAll("[data-standing]")) {
    line.hidden = !line.dataset.standing.split(" ").includes(progress.standing);
  }
  drawProgress();
  end.focus();
  if (exit) leaveIn(progress.last_lease ? EXIT_SECONDS : 0);
}

function leaveIn(seconds) {
  if (!seconds) return location.assign(exit.href);
  byId("countdown").textContent = fill(byId("countdown").dataset.words, { seconds });
  leaving = setTimeout(leaveIn, 1000, seconds - 1);
}

// Acts. One runs at a time, so the page never ends, or undoes, ahead of an answer that is still on its way.

async function act(steps, pressed = null) {
  if (busy) return;
  const setBusy = (state) => {
    busy = state;
    work.toggleAttribute("data-busy", state);
    pressed?.toggleAttribute("data-pressed", state);
    for (const control of work.querySelectorAll("#choices button, #skip, #report, #undo, #exit")) {
      control.ariaDisabled = state;
    }
  };
  clearTimeout(leaving);
  setBusy(true);
  try {
    await steps();
    notify(null);
  } catch (error) {
    if (error instanceof SignedOut) return notify("signed-out");
    if (!(error instanceof Refused)) throw error;
    notify("refused", error.message);
  }
  setBusy(false);
}

async function readProgress() {
  progress = (await server.call(urls.progress, "GET")).data;
}

async function goOn(next) {
  if (next) return showItem(next);
  await readProgress();
  showEnd();
}

async function start() {
  await server.deliverWaiting();
  await readProgress();
  if (progress.standing !== "working") return showEnd();
  await goOn((await server.call(urls.next)).data);
}

function vote(choice) {
  if (!item) return;
  act(async () => {
    const answer = { label: choice.value, markers: marking.markers(), seconds: Number(secondsSpent().toFixed(2)) };
    const { status, data } = await server.deliver(leaseUrl(urls.vote, item.lease), answer);
    Object.assign(progress, { answered: progress.answered + 1, last_lease: item.lease, last_label: choice.value });
    // A repeat, perhaps of another tab's answer: only the server knows the count.
    if (status === 200) await readProgress();
    await goOn(data.next);
  }, choice);
}

function skip(report) {
  if (item) act(async () => goOn((await server.deliver(leaseUrl(urls.skip, item.lease), { report })).data.next));
}

function undo() {
  if (!progress?.last_lease) return;
  act(async () => {
    const { data } = await server.call(leaseUrl(urls.undo, progress.last_lease));
    Object.assign(progress, { answered: progress.answered - 1, last_lease: null, last_label: null });
    showItem(data.next, data.markers);
  });
}

function report() {
  if (item && !busy) reporting.showModal();
}

function toggleGuide() {
  const inView = guide.getBoundingClientRect().top < innerHeight / 2;
  guide.open = !(guide.open && inView);
  if (guide.open && !inView) guide.scrollIntoView();
}

// Input. The second half of a double click, or a key held down, must not answer a text that nobody has read.

const onClick = (button, handle) => button?.addEventListener("click", (event) => event.detail < 2 && handle());

for (const choice of choices) onClick(choice, () => vote(choice));
for (const button of reporting.querySelectorAll("[data-report]")) onClick(button, () => skip(button.dataset.report));
onClick(byId("skip"), skip);
onClick(byId("report"), report);
onClick(byId("help"), toggleGuide);
onClick(byId("again"), () => act(start));
onClick(undoButton, undo);
exit?.addEventListener("click", (event) => (busy ? event.preventDefault() : clearTimeout(leaving)));

const KEYS = { s: skip, r: report, u: undo, i: toggleGuide, "?": toggleGuide };

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || reporting.open || event.altKey || event.target.matches("input, textarea")) return;
  // A key's place counts where its sign is no Latin letter, and for digits, which some layouts put behind Shift.
  const placed = /^Digit/.test(event.code) || !/^[ -~]+$/.test(event.key);
  const key = (placed ? event.code.replace(/^(Digit|Key)/, "") : event.key).toLowerCase();
  const choice = /^[1-9]$/.test(key) && choices[key - 1];
  const handle = event.ctrlKey || event.metaKey ? key === "z" && undo : choice ? () => vote(choice) : KEYS[key];
  if (handle) {
    event.preventDefault();
    if (!event.repeat) handle();
  } else if (item && (event.target === document.body || /^Arrow/.test(event.key)) && marking.handleKey(event)) {
    sentence.focus({ preventScroll: true });
  }
});

guide.open = guideOpen.get() ?? true;
guide.addEventListener("toggle", () => guideOpen.set(guide.open));
act(start);
