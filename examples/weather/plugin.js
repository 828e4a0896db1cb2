// A plugin in JavaScript that calls an HTTP API.

import { fetch, plugin } from "toolbay";

export default plugin({
  name: "weather",
  description: "Tells the temperature.",
  needs: { http: ["api.open-meteo.com"] },
  tools: {
    weather_now: {
      description: "Returns the temperature at a place.",
      readOnly: true,
      parameters: {
        latitude: { type: "number" },
        longitude: { type: "number" },
        unit: { type: "string", enum: ["celsius", "fahrenheit"], default: "celsius" },
      },
      run({ latitude, longitude, unit }) {
        const query = new URLSearchParams({ latitude, longitude, current: "temperature_2m", temperature_unit: unit });
        const { current } = fetch(`https://api.open-meteo.com/v1/forecast?${query}`).json();
        return { temperature: current.temperature_2m, unit };
      },
    },
  },
});
