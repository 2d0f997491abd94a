# Runs the example from this repository. A project made by `placard new` has a Dockerfile of its own.
FROM node:22-slim
WORKDIR /app
COPY . .
RUN npm ci
USER node
# Not through npm, so that SIGTERM reaches the app.
CMD ["node", "--import", "tsx", "examples/deploying.ts"]
