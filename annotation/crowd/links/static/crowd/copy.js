// A button with data-copy="ID" selects that element's text, and copies it where the browser allows.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = button.dataset.copied;
    } catch {
      // There is no clipboard over plain HTTP. The text stays selected, to be copied by hand.
    }
  });
}
