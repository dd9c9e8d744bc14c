// After each edit the server says what the form now offers, and which spec it stands for.
const form = document.getElementById("form");
let edits = 0;
let choicesChanged = false;

async function update(edit) {
  const query = new URLSearchParams([...new FormData(form)].filter(([name]) => name !== "key"));
  const response = await fetch(`/new?${query}`).catch(() => null);
  const text = await response?.text();
  if (edit !== edits || !response?.ok) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  const focused = document.activeElement.id;
  const open = [...form.querySelectorAll("details[id][open]")].map((details) => details.id);
  for (const id of choicesChanged ? ["choices", "defenses", "options", "preview"] : ["preview"])
    document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
  choicesChanged = false;
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  const field = document.getElementById(focused);
  if (field && field !== document.activeElement) {
    field.focus();
    if (field.type === "text") field.setSelectionRange(field.value.length, field.value.length);
  }
  history.replaceState(null, "", `/new?${new URLSearchParams([...query].filter(([, v]) => v))}`);
}

form.addEventListener("input", ({ target }) => {
  const isChoice = Boolean(target.closest("#choices, #defenses"));
  choicesChanged ||= isChoice;
  const edit = ++edits;
  setTimeout(() => edit === edits && update(edit), isChoice ? 0 : 200);
});
