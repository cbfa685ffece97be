// Shows the screen that the fragment names, and filters the lists.
(() => {
  const screens = [...document.querySelectorAll(".screen")];
  const opened = document.querySelector(".screen.opened");
  const title = document.title;
  const scrolls = new Map();
  let shown = screens[0].id;

  const wanted = () => location.hash.slice(1).split(";")[0];

  const partCalled = (name, among = document) => among.querySelector(`template[data-part~="${CSS.escape(name)}"]`);

  // A packed template holds those of several parts.
  async function unpacked(name) {
    const part = partCalled(name);
    if (!part || !("packed" in part.dataset)) return part;
    const bytes = Uint8Array.from(atob(part.innerHTML), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const bundle = document.createElement("template");
    bundle.innerHTML = await new Response(stream).text();
    return partCalled(name, bundle.content);
  }

  async function route() {
    const name = wanted();
    const part = await unpacked(name);
    if (name !== wanted()) return;
    const screen = part ? opened : (screens.find((own) => name && own.id === name) ?? screens[0]);
    const isNew = part && opened.id !== name;
    if (isNew) {
      opened.id = name;
      opened.replaceChildren();
      rowmill.swap(opened, part.innerHTML);
    }
    for (const own of screens) own.hidden = own !== screen;
    for (const link of document.querySelectorAll(".masthead nav a")) {
      if (link.hash === `#${part?.dataset.under ?? screen.id}`) link.setAttribute("aria-current", "page");
      else link.removeAttribute("aria-current");
    }
    if (shown !== screen.id) {
      shown = screen.id;
      document.title = screen === screens[0] ? title : `${screen.querySelector("h1").textContent} · ${title}`;
      screen.tabIndex = -1;
      screen.focus({ preventScroll: true });
      scrollTo(0, scrolls.get(shown) ?? 0);
    }
    // The common script follows the rest of the fragment, now that there is a diagram to follow it in.
    if (isNew && location.hash.includes(";")) dispatchEvent(new Event("hashchange"));
  }

  function filter(list) {
    const words = list.querySelector("input").value.toLowerCase().split(/\s+/);
    const kind = list.querySelector("select").value;
    const rows = [...list.querySelectorAll("tbody tr")];
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
      const isOfKind = !kind || row.querySelector("[data-kind]").dataset.kind === kind;
      row.hidden = !isOfKind || !words.every((word) => text.includes(word));
    }
    const [some, all] = [rows.filter((row) => !row.hidden), rows].map((own) => own.length.toLocaleString("en"));
    list.querySelector("output").value = `${some} of ${all}`;
  }

  for (const list of document.querySelectorAll(".filtered")) {
    list.addEventListener("input", () => filter(list));
    filter(list);
  }
  // A link's own jump comes before `hashchange`, so the place on a screen is noted as it is left.
  document.addEventListener("click", () => scrolls.set(shown, scrollY));
  history.scrollRestoration = "manual";
  addEventListener("hashchange", route);
  route();
})();
