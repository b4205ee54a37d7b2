// A key presses the control whose aria-keyshortcuts it is. Choosing a radio button moves on to its
// form's text field, where Enter sends the form and Escape gives the keys back.

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target.matches("input[type=text], textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}" i]`);
  if (!control) return;
  event.preventDefault();
  control.click();
  if (control.type === "radio") control.form.querySelector("input[type=text]").focus();
});
