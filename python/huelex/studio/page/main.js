// The page draws what the server sends and reports what the user does. Each module runs one panel.

import "./stage.js";
import "./tools.js";
import "./transport.js";
import "./legend.js";
import "./ask.js";
import "./teach.js";
import "./check.js";
import "./space.js";
import "./terms.js";
import "./settings.js";
import "./keys.js";
import { connect } from "./connection.js";

connect();
