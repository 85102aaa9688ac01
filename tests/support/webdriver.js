// A minimal WebDriver client for Firefox and WebKit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect } from "@playwright/test";
import { FIREFOX, GECKODRIVER, WEBKIT, XVFB } from "../../scripts/setup/browsers.ts";
import { ensureInstalled } from "../../scripts/setup/dependencies.ts";

const ENGINES = {
  Firefox: {
    dependencies: [FIREFOX, GECKODRIVER],
    command: ["geckodriver"],
    capabilities: { "moz:firefoxOptions": { args: ["-headless"] } },
  },
  WebKit: { dependencies: [WEBKIT, XVFB], command: ["xvfb-run", "-a", "WebKitWebDriver"], capabilities: {} },
};

async function findFreePort() {
  await using server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return server.address().port;
}

/**
 * Starts `engine`, "Firefox" or "WebKit", until the result is disposed of. `evaluate(script, ...args)` calls the
 * self-contained function `script` in the page.
 */
export async function launchBrowser(engine) {
  const { dependencies, command, capabilities } = ENGINES[engine];
  ensureInstalled(...dependencies);
  const port = await findFreePort();
  // In its own process group, so that one signal also stops its display server and browser.
  const driver = spawn(command[0], [...command.slice(1), `--port=${port}`], { detached: true, stdio: "ignore" });
  const killDriver = () => process.kill(-driver.pid);

  async function sendRequest(method, path, body) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      method,
      headers: { "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${engine}: ${value.error}. ${value.message}`);
    return value;
  }

  try {
    await expect(() => sendRequest("GET", "/status")).toPass({ intervals: [100] });
    const { sessionId } = await sendRequest("POST", "/session", { capabilities: { alwaysMatch: capabilities } });
    const sessionPath = `/session/${sessionId}`;
    return {
      goto: (url) => sendRequest("POST", `${sessionPath}/url`, { url }),
      evaluate: (script, ...args) =>
        sendRequest("POST", `${sessionPath}/execute/sync`, { script: `return (${script})(...arguments)`, args }),
      [Symbol.asyncDispose]: () => sendRequest("DELETE", sessionPath).finally(killDriver),
    };
  } catch (error) {
    killDriver();
    throw error;
  }
}
