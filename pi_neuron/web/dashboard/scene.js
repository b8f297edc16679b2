// A demo's plant. Each kind of scene gives a picture, and a function that updates it and returns a caption.

import { byId, el, fill, setText, title } from "./dom.js";
import { boardScene } from "./scene_board.js";
import { kettleScene } from "./scene_kettle.js";
import { robotScene } from "./scene_robot.js";
import { greenhouseScene, nightlightScene } from "./scene_sky.js";

const SCENES = {
  none: boardScene,
  nightlight: nightlightScene,
  greenhouse: greenhouseScene,
  robot: robotScene,
  kettle: kettleScene,
};

export function mountScene(app) {
  const [panel, caption] = [byId("scene"), el("span.legend")];
  let view;
  app.on("state", (state) => {
    panel.hidden = !SCENES[state.scene?.kind];
    if (panel.hidden) return;
    if (!view) {
      view = SCENES[state.scene.kind](state, app);
      fill(panel, title("Simulated world", caption), view.node);
    }
    setText(caption, view.show(state));
  });
}
