// A demo's plant. Each kind of scene gives a picture, and a function that updates it and returns a caption.

import { byId, el, fill, setText, title } from "./dom.js";

// A page shows one scene at most, and on real hardware none, so each is fetched when it is needed.
const SCENES = {
  none: async () => (await import("./scene_board.js")).boardScene,
  nightlight: async () => (await import("./scene_sky.js")).nightlightScene,
  greenhouse: async () => (await import("./scene_sky.js")).greenhouseScene,
  robot: async () => (await import("./scene_robot.js")).robotScene,
  kettle: async () => (await import("./scene_kettle.js")).kettleScene,
};

export function mountScene(app) {
  const [panel, caption] = [byId("scene"), el("span.legend")];
  let isAsked, view;
  function show(state) {
    panel.hidden = !(view && state.scene);
    if (!panel.hidden) setText(caption, view.show(state));
  }
  app.on("state", async (state) => {
    show(state);
    if (isAsked || !SCENES[state.scene?.kind]) return;
    isAsked = true;
    view = (await SCENES[state.scene.kind]())(state, app);
    fill(panel, title("Simulated world", caption), view.node);
    show(app.state);
  });
}
