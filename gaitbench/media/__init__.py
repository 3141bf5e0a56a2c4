"""Readers that plugins share: files and archives, video, images, cameras and mocap."""
