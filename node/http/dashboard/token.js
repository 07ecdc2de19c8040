// Asks for a bearer token, and keeps asking until the server takes it.
import {ask, hasToken, setToken} from "./api.js";
import {byId, show} from "./dom.js";

const dialog = byId("token-dialog");

export function askForToken(refusal) {
  if (dialog.open) return;
  show(byId("token-problem"), hasToken() && refusal?.message);
  dialog.showModal();
}

export function onNewToken(callback) {
  byId("change-token").hidden = !hasToken();
  byId("change-token").addEventListener("click", () => askForToken());
  byId("token-form").addEventListener("submit", async (event) => {
    event.preventDefault();
    setToken(byId("token").value.trim());
    try {
      await ask("v1/status");
    } catch (error) {
      show(byId("token-problem"), error.message);
      return;
    }
    byId("token").value = "";
    byId("change-token").hidden = false;
    callback();
    dialog.close();
  });
}
