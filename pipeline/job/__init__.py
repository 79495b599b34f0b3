"""The main job: plan a run, execute its graph on a runner, and close its books. `driver.run` does all three."""
