// Keeps the element #live up to date. Once the server's page has none, the run has ended.
async function refresh(live) {
  try {
    const response = await fetch(location.href);
    if (response.status < 500) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("live");
      if (!fresh) return location.reload();
      if (fresh.innerHTML !== live.innerHTML) live.replaceChildren(...fresh.childNodes);
    }
  } catch {
    // The server may be restarting; the next try will tell.
  }
  setTimeout(refresh, live.dataset.refresh, live);
}

const live = document.getElementById("live");
if (live) setTimeout(refresh, live.dataset.refresh, live);

// A sign-in link carries its token after the "#", which browsers never send to a server.
const login = document.getElementById("login");
if (login && location.hash.startsWith("#token=")) {
  login.token.value = location.hash.slice("#token=".length);
  history.replaceState(null, "", location.pathname);
  login.submit();
}
