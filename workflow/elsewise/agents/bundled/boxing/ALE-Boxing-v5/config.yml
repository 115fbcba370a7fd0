batch_size: 256
ent_coef: 0.01
env_wrapper:
- stable_baselines3.common.atari_wrappers.NoopResetEnv
- elsewise.agents.wrappers.FloatObservation
frame_stack: 2
learning_rate: 0.0005
n_envs: 8
n_epochs: 4
n_steps: 128
n_timesteps: 307200
normalize: true
policy: MlpPolicy
policy_kwargs:
  net_arch:
  - 128
  - 128
