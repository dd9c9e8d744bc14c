// A sign-in link carries its token after the "#", which browsers never send to a server.
const login = document.getElementById("login");
if (location.hash.startsWith("#token=")) {
  login.token.value = location.hash.slice("#token=".length);
  history.replaceState(null, "", location.pathname);
  login.submit();
}
