// A tool as one writes it for MCP's TypeScript SDK. Only the import of `plugin` and the registration differ.

import { plugin } from "toolbay";
import { z } from "zod";

interface Forecast {
  daily: { time: string[]; temperature_2m_max: number[] };
}

export default plugin({
  name: "forecast",
  description: "Forecasts the temperature.",
  needs: { http: ["api.open-meteo.com"] },
  tools: {
    get_forecast: {
      description: "Returns the highest temperature of the next days at a place.",
      readOnly: true,
      inputSchema: {
        latitude: z.number().min(-90).max(90).describe("In degrees north."),
        longitude: z.number().min(-180).max(180).describe("In degrees east."),
        days: z.number().int().min(1).max(16).default(2),
      },
      run: async ({ latitude, longitude, days }) => {
        const query = `latitude=${latitude}&longitude=${longitude}&forecast_days=${days}&daily=temperature_2m_max`;
        const response = await fetch(`https://api.open-meteo.com/v1/forecast?${query}`);
        if (!response.ok) {
          return { content: [{ type: "text", text: `The service answered ${response.status}.` }], isError: true };
        }
        const { daily } = (await response.json()) as Forecast;
        const lines = daily.time.map((day, index) => `${day}: ${daily.temperature_2m_max[index]} °C`);
        return { content: [{ type: "text", text: lines.join("\n") }] };
      },
    },
  },
});
