// The wiring picture. As an image, it can run nothing.

import { ignoreOutage, request } from "./api.js";
import { byId, el, fill, title } from "./dom.js";

export function mountWiring(app) {
  const image = el("img.sheet", { alt: "How the parts are wired to the Pi", hidden: true });
  fill(byId("wiring"), title("Wiring"), image);
  async function load() {
    image.src = URL.createObjectURL(await (await request("GET", "wiring.svg")).blob());
    image.hidden = false;
  }
  app.on("open", () => image.hidden && load().catch(ignoreOutage));
}
