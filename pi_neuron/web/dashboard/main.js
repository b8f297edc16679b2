// Signs in, builds the panels, and feeds them the live state.

import { get, ignoreOutage } from "./api.js";
import { App } from "./app.js";
import { mountCharts } from "./charts.js";
import { byId } from "./dom.js";
import { Editor } from "./editor.js";
import { mountFiles } from "./files.js";
import { mountInputs } from "./inputs.js";
import { mountMap } from "./map.js";
import { mountNetwork } from "./network.js";
import { mountNeuron } from "./neuron.js";
import { dismiss, notify } from "./notice.js";
import { mountOutputs } from "./outputs.js";
import { mountRules } from "./rules.js";
import { mountScene } from "./scene.js";
import { offerSignIn, signOut, token } from "./session.js";
import { mountStatus } from "./status.js";
import { follow } from "./stream.js";
import { mountTeach } from "./teach.js";
import { mountTiming } from "./timing.js";
import { mountTrial } from "./trial.js";
import { mountVersions } from "./versions.js";
import { mountWiring } from "./wiring.js";

const PANELS = [
  mountStatus,
  mountTrial,
  mountNetwork,
  mountNeuron,
  mountScene,
  mountOutputs,
  mountInputs,
  mountCharts,
  mountMap,
  mountRules,
  // These are fetched only for a config that has a use for them.
  (app) => app.config.goals.length && import("./tune.js").then(({ mountTune }) => mountTune(app)),
  (app) => app.config.requirements.length && import("./requirements.js").then((part) => part.mountRequirements(app)),
  mountTeach,
  mountVersions,
  mountFiles,
  mountTiming,
  mountWiring,
];

function start([config, functions]) {
  dismiss();
  const app = new App(config, functions);
  app.editor = new Editor(app);
  for (const node of document.querySelectorAll("#top, main, footer")) node.hidden = false;
  byId("sign-out").addEventListener("click", () => signOut());
  // The stream is requested first, so that the daemon prepares the first state while the panels are built.
  follow({
    onOpen() {
      // The daemon may have come back with another config.
      if (app.state)
        get("config").then((now) => JSON.stringify(now) === JSON.stringify(config) || location.reload(), ignoreOutage);
      app.emit("open");
    },
    onState(state) {
      app.state = state;
      app.emit("state");
    },
    onLost: () => app.emit("lost"),
  });
  for (const mount of PANELS) mount(app);
  if (!app.canWrite) for (const node of document.querySelectorAll("[data-write]")) node.remove();
}

function connect() {
  Promise.all([get("config"), get("functions")]).then(start, (error) => {
    notify(`${error.message} Trying again.`);
    setTimeout(connect, 2000);
  });
}

if (token) connect();
else offerSignIn();
