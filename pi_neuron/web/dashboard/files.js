// Downloading the running model, and uploading another.

import { request } from "./api.js";
import { button, byId, el, fill, title } from "./dom.js";
import { reporting } from "./notice.js";
import { offerCandidate } from "./preview.js";

export async function download(path, name) {
  const address = URL.createObjectURL(await (await request("GET", path)).blob());
  el("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

export function mountFiles(app) {
  const place = el("div.candidate");
  const picker = el("input", { type: "file", accept: ".json,application/json", hidden: true });
  picker.addEventListener("change", () => {
    const [file] = picker.files;
    if (!file) return;
    // A copy, so that what is tried is what was previewed.
    const content = file.arrayBuffer().then((bytes) => new Blob([bytes]));
    picker.value = "";
    offerCandidate(app, place, file.name, content);
  });
  const save = button(
    "Download",
    reporting(() => download("model?readable=true", `${app.config.name}-model.json`)),
  );
  fill(
    byId("files"),
    title("Model file"),
    el("div.row", save, app.canWrite && [button("Upload and preview", () => picker.click()), picker]),
    place,
  );
  app.on("state", ({ digest }) => (save.disabled = !digest));
}
