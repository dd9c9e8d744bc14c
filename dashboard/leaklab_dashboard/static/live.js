// Keeps the element #live up to date. Once the server's page has none, the work has ended.
async function refresh(live) {
  try {
    const response = await fetch(location.href);
    if (response.status < 500) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("live");
      if (!fresh) return location.reload();
      if (fresh.innerHTML !== live.innerHTML) replace(live, fresh);
    }
  } catch {
    // The server may be restarting; the next try will tell.
  }
  setTimeout(refresh, live.dataset.refresh, live);
}

// What was ticked stays so, and the keyboard stays where it was.
function replace(live, fresh) {
  const ticked = new Set([...live.querySelectorAll("input:checked")].map((box) => box.value));
  const identity = (element) => element.href || element.value || element.textContent;
  const focused = live.contains(document.activeElement) && identity(document.activeElement);
  live.replaceChildren(...fresh.childNodes);
  for (const box of live.querySelectorAll("[type=checkbox]")) box.checked = ticked.has(box.value);
  const controls = [...live.querySelectorAll("a, input, button")];
  controls.find((element) => identity(element) === focused)?.focus({ preventScroll: true });
}

const live = document.getElementById("live");
if (live) setTimeout(refresh, live.dataset.refresh, live);
