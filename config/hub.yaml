# RL Zoo's agents from the Hugging Face Hub, laid over config.yaml: snakemake --configfile config/hub.yaml
# The Atari tasks need the `atari` extra and hours each. To run fewer, add: --config run=acrobot,pendulum
# The names follow the Zoo's table of trained agents, as sb3/ALGORITHM-ENVIRONMENT. They were not checked against the Hub.

results_dir: results-hub
run: [cartpole-ppo, cartpole-dqn, acrobot, mountaincar, mountaincar-continuous, pendulum,
      pong-cnn, asteroids-cnn, beamrider-cnn, breakout-cnn, enduro-cnn, qbert-cnn, roadrunner-cnn, seaquest-cnn,
      spaceinvaders-cnn]

tasks:
  cartpole-ppo: {agent: "hf:sb3/ppo-CartPole-v1"}
  cartpole-dqn: {agent: "hf:sb3/dqn-CartPole-v1"}
  acrobot: {agent: "hf:sb3/ppo-Acrobot-v1"}
  mountaincar: {agent: "hf:sb3/ppo-MountainCar-v0"}
  mountaincar-continuous: {agent: "hf:sb3/sac-MountainCarContinuous-v0"}
  pendulum: {agent: "hf:sb3/sac-Pendulum-v1"}
  pong-cnn: &atari
    agent: hf:sb3/ppo-PongNoFrameskip-v4
    abstraction: screen
    max_steps: 600
    mutation_rate: 0.2
    episodes: 1000
    test_episodes: 50
    repeats: 1
    shard_episodes: 256
    job_per_repeat: true
    threads: 2
    mem_mb: 4000
    minutes: 480
  asteroids-cnn: {<<: *atari, agent: "hf:sb3/ppo-AsteroidsNoFrameskip-v4"}
  beamrider-cnn: {<<: *atari, agent: "hf:sb3/ppo-BeamRiderNoFrameskip-v4"}
  breakout-cnn: {<<: *atari, agent: "hf:sb3/ppo-BreakoutNoFrameskip-v4"}
  enduro-cnn: {<<: *atari, agent: "hf:sb3/ppo-EnduroNoFrameskip-v4"}
  qbert-cnn: {<<: *atari, agent: "hf:sb3/ppo-QbertNoFrameskip-v4"}
  roadrunner-cnn: {<<: *atari, agent: "hf:sb3/ppo-RoadRunnerNoFrameskip-v4"}
  seaquest-cnn: {<<: *atari, agent: "hf:sb3/ppo-SeaquestNoFrameskip-v4"}
  spaceinvaders-cnn: {<<: *atari, agent: "hf:sb3/ppo-SpaceInvadersNoFrameskip-v4"}
