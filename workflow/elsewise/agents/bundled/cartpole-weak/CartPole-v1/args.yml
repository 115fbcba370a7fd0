algo: ppo
env: CartPole-v1
env_kwargs: {}
seed: 0
