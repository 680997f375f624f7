# One job on three containers. This builds the image, runs `cg`, and returns the job's status:
#
#   RANKWISE_SECRET=$(openssl rand -hex 32) docker compose up --build --exit-code-from node0
#
# JOB replaces the flags and the program, as in JOB='-n 6 heat'.
x-node: &node
  build:
    context: .
    args: [BUILDER_IMAGE, BASE_IMAGE, PROFILE]
  command: --nodes 3 --rendezvous node0:7077 ${JOB:--n 12 cg}
  environment: [RANKWISE_SECRET]
  read_only: true
  cap_drop: [ALL]

services:
  node0: { <<: *node, hostname: node0 }
  node1: { <<: *node, hostname: node1 }
  node2: { <<: *node, hostname: node2 }

networks:
  default:
    internal: true
