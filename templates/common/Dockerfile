FROM node:22-slim AS build
WORKDIR /app
COPY . .
RUN npm ci && npm run build && npm prune --omit=dev

FROM node:22-slim
WORKDIR /app
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# For a SQLite file: mount a volume here.
RUN mkdir /data && chown node /data
USER node
EXPOSE 3000
CMD ["node", "--enable-source-maps", "dist/main.js"]
