# The image holds the grader and no key, so it may be public and may serve every question.
FROM ubuntu:22.04
COPY setup.sh tensorgrade-*.whl /autograder/source/
RUN bash /autograder/source/setup.sh
