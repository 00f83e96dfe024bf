// The entry that OpenClaw loads, and the only file that imports from it.

import { delegateCompactionToRuntime } from "openclaw/plugin-sdk/core";

import { register } from "./plugin.js";

export default (api) => register(api, delegateCompactionToRuntime);
