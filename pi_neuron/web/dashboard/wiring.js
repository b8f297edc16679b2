// The wiring picture. It is shown as an image, so no script in it could run.

import { coalesced, ignoreOutage, request } from "./api.js";
import { byId, el, fill, title, watchVisibility } from "./dom.js";

export function mountWiring(app) {
  const image = el("img.sheet", { alt: "How the parts are wired to the Pi", hidden: true });
  fill(byId("wiring"), title("Wiring"), image);
  const load = coalesced(async () => {
    if (!image.hidden) return;
    image.src = URL.createObjectURL(await (await request("GET", "wiring.svg")).blob());
    image.hidden = false;
  });
  // The daemon draws it on request, so it is not fetched until the panel comes near the screen.
  const isVisible = watchVisibility(byId("wiring"));
  app.on("state", () => isVisible() && load().catch(ignoreOutage));
}
