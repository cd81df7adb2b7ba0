name: penguins
version: "1.0"
profile: penguins
seed-paths: ["../penguins"]
