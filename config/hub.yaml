# RL Zoo's agents from the Hugging Face Hub, laid over config.yaml: snakemake --configfile config/hub.yaml
# The Atari tasks need the `atari` extra and hours each. To run fewer, add: --config run=acrobot,pendulum

results_dir: results-hub
run: [cartpole-ppo, cartpole-dqn, acrobot, mountaincar, mountaincar-continuous, pendulum,
      pong-cnn, breakout-cnn, space-invaders-cnn, seaquest-cnn, qbert-cnn]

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
  breakout-cnn: {<<: *atari, agent: "hf:sb3/ppo-BreakoutNoFrameskip-v4"}
  space-invaders-cnn: {<<: *atari, agent: "hf:sb3/ppo-SpaceInvadersNoFrameskip-v4"}
  seaquest-cnn: {<<: *atari, agent: "hf:sb3/ppo-SeaquestNoFrameskip-v4"}
  qbert-cnn: {<<: *atari, agent: "hf:sb3/ppo-QbertNoFrameskip-v4"}
