import annotation.crowd.mturk.models
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('labeling', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Posting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token', models.CharField(default=annotation.crowd.mturk.models.new_token, help_text='Makes a second click harmless.', max_length=32, unique=True)),
                ('endpoint', models.CharField(help_text='Its HITs exist nowhere else.', max_length=500)),
                ('title', models.CharField(max_length=128)),
                ('description', models.CharField(max_length=2000)),
                ('reward_cents', models.PositiveIntegerField(default=4)),
                ('countries', models.JSONField(default=list)),
                ('approval_rate', models.PositiveSmallIntegerField(default=95)),
                ('lifetime_days', models.PositiveSmallIntegerField(default=7)),
                ('review_hours', models.PositiveSmallIntegerField(default=0)),
                ('budget_cents', models.PositiveIntegerField()),
                ('committed_cents', models.PositiveIntegerField(default=0, help_text='The cost if every place is filled and paid.')),
                ('cancelled', models.BooleanField(default=False)),
                ('problem', models.TextField(blank=True, help_text='Why the last poll could not go on.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='mturk_postings', to='labeling.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='Hit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token', models.CharField(default=annotation.crowd.mturk.models.new_token, max_length=32, unique=True)),
                ('remote_id', models.CharField(blank=True, help_text='Empty until MTurk has told it to us.', max_length=64)),
                ('places', models.PositiveSmallIntegerField(help_text='The assignments that it is meant to have.')),
                ('submitted', models.PositiveSmallIntegerField(default=0)),
                ('held', models.PositiveSmallIntegerField(help_text="Its share of the item's reserved places.")),
                ('renew', models.BooleanField(default=False, help_text='Give it a new lifetime when it is next on offer.')),
                ('gone', models.BooleanField(default=False, help_text='MTurk would not take it, or no longer has it.')),
                ('first_sent_at', models.DateTimeField(help_text='Its token guards it for 24 hours from then.', null=True)),
                ('last_sent_at', models.DateTimeField(null=True)),
                ('due_at', models.DateTimeField(help_text='When to visit it next. Empty while nothing can happen to it.', null=True)),
                ('problem', models.TextField(blank=True)),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='mturk_hits', to='labeling.item')),
                ('posting', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='hits', to='mturk.posting')),
            ],
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('remote_id', models.CharField(max_length=64)),
                ('answer', models.TextField(blank=True, help_text='As MTurk sent it.')),
                ('problem', models.TextField(blank=True)),
                ('status', models.CharField(choices=[('Submitted', 'Submitted'), ('Approved', 'Approved'), ('Rejected', 'Rejected')], default='Submitted', help_text='As MTurk has it.', max_length=10)),
                ('verdict', models.CharField(blank=True, choices=[('Submitted', 'Submitted'), ('Approved', 'Approved'), ('Rejected', 'Rejected')], help_text='Empty while it is set aside.', max_length=10)),
                ('feedback', models.TextField(blank=True)),
                ('due_at', models.DateTimeField(help_text='When to send the verdict or, without one, when MTurk approves unasked.')),
                ('submitted_at', models.DateTimeField()),
                ('annotator', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='labeling.annotator')),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('vote', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='labeling.vote')),
                ('hit', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='mturk.hit')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('status', 'Submitted')), fields=['due_at'], name='assignment_due')],
                'constraints': [models.UniqueConstraint(fields=('hit', 'remote_id'), name='assignment_once')],
            },
        ),
        migrations.AddConstraint(
            model_name='posting',
            constraint=models.CheckConstraint(condition=models.Q(('committed_cents__lte', models.F('budget_cents'))), name='within_budget'),
        ),
        migrations.AddIndex(
            model_name='hit',
            index=models.Index(condition=models.Q(('due_at__isnull', False)), fields=['due_at'], name='hit_due'),
        ),
        migrations.AddConstraint(
            model_name='hit',
            constraint=models.UniqueConstraint(fields=('posting', 'item'), name='one_hit_for_each_item'),
        ),
        migrations.AddConstraint(
            model_name='hit',
            constraint=models.CheckConstraint(condition=models.Q(('held__lte', models.F('places')), ('places__lte', 9)), name='hit_places'),
        ),
    ]
