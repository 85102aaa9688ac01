// Reports why the page failed to start. The build inlines it in index.html, so it runs even if no other file loads.
(() => {
  function appendElement(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  /** Only the first error is shown. */
  function showError(message, shouldOfferNewTab) {
    const box = document.getElementById("starting");
    if (!box || box.getAttribute("role") === "alert") return;
    box.setAttribute("role", "alert");
    box.textContent = "";
    appendElement(box, "h1", { textContent: "Coherence Playground could not start" });
    appendElement(box, "p", { textContent: message });
    if (!shouldOfferNewTab) return;
    const { href } = location;
    const link = { textContent: "Open these settings in a new tab", href, target: "_blank", rel: "noopener" };
    appendElement(appendElement(box, "p"), "a", link);
    const label = appendElement(box, "label", { textContent: "Or copy its URL" });
    appendElement(label, "input", { readOnly: true, value: href });
  }

  function diagnoseLoadFailure(url) {
    const name = url.split("/").slice(-2).join("/");
    if (location.protocol === "file:") {
      showError(
        "It was opened as a file, and browsers run its scripts only from a web server. " +
          "Run “python3 -m http.server” in this directory, and open http://localhost:8000.",
      );
    } else if (origin === "null") {
      showError(
        "It is in a sandboxed frame, which may not read its files. The author of the page can add " +
          "“allow-same-origin” to the sandbox, or have the host send “Access-Control-Allow-Origin: *”.",
        true,
      );
    } else {
      fetch(url).then(
        ({ ok, status, headers }) => {
          const type = headers.get("Content-Type");
          if (!ok || /html/.test(type)) {
            const response = ok ? "a web page" : status;
            showError(`The file ${name} is missing: the host responded with ${response}. Upload the whole site again.`);
          } else if (/javascript|css/.test(type)) {
            showError(`The file ${name} did not load. Reload the page.`);
          } else {
            showError(`The host sends ${name} as ${type}. Set it to send .js as text/javascript and .css as text/css.`);
          }
        },
        () => showError(`The file ${name} could not be fetched. Check the connection, and reload the page.`),
      );
    }
  }

  function runAfterParsing(callback) {
    if (document.readyState === "loading") addEventListener("DOMContentLoaded", callback);
    else callback();
  }

  /** A script error has a `message`. A resource that failed to load is the `target`. */
  function handleError({ target, message }) {
    if (message) {
      runAfterParsing(() => showError(`This browser could not run it (${message}). Please use a newer one.`));
    } else if (target.src || /stylesheet|modulepreload/.test(target.rel)) {
      runAfterParsing(() => diagnoseLoadFailure(target.src || target.href));
    }
  }

  addEventListener("error", handleError, true);
  addEventListener("startuperror", ({ detail }) => showError(detail, window !== parent));
})();
